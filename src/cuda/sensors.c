/* What the driver's management library, NVML, knows of a card. Not every toolkit has its header, so
 * the little that is needed is declared here. Its functions return 0 on success. */
#include "base/log.h"
#include "cuda/internal.h"
#include "cuda/library.h"

#include <math.h>

typedef struct {
    unsigned kernels, memory;
} Utilisation;

typedef struct {
    unsigned long long total, free, used;
} MemoryUse;

enum { SENSOR_ON_CHIP = 0 };
enum {
    THROTTLE_POWER_CAP = 0x04,
    THROTTLE_HARDWARE = 0x08,
    THROTTLE_HEAT_BY_DRIVER = 0x20,
    THROTTLE_HEAT_BY_HARDWARE = 0x40,
    THROTTLE_POWER_BRAKE = 0x80,
};

static struct {
    int (*start)(void);
    const char *(*explain)(int status);
    int (*find_card)(const char *bus_id, void **card);
    int (*read_utilisation)(void *card, Utilisation *utilisation);
    int (*read_memory)(void *card, MemoryUse *memory);
    int (*read_temperature)(void *card, int sensor, unsigned *celsius);
    int (*read_throttles)(void *card, unsigned long long *reasons);
} nvml;

static bool find_card(CudaBackend *cuda, GError **error) {
    static const Symbol SYMBOLS[] = {
        {"nvmlInit_v2", &nvml.start},
        {"nvmlErrorString", &nvml.explain},
        {"nvmlDeviceGetHandleByPciBusId_v2", &nvml.find_card},
        {"nvmlDeviceGetUtilizationRates", &nvml.read_utilisation},
        {"nvmlDeviceGetMemoryInfo", &nvml.read_memory},
        {"nvmlDeviceGetTemperature", &nvml.read_temperature},
        {"nvmlDeviceGetCurrentClocksThrottleReasons", &nvml.read_throttles},
        {NULL},
    };
    if (!library_load("libnvidia-ml.so.1", SYMBOLS, error))
        return false;
    int status = nvml.start();
    if (status == 0)
        status = nvml.find_card(cuda->backend.device.bus_id, &cuda->managed_card);
    return status == 0 || fail(error, ERROR_DEVICE, "NVML: %s", nvml.explain(status));
}

void cuda_open_sensors(CudaBackend *cuda) {
    g_autoptr(GError) error = NULL;
    if (find_card(cuda, &error))
        return;
    cuda->managed_card = NULL;
    log_line(LOG_LEVEL_WARNING, "/metrics will lack the readings of GPU %d: %s", cuda->number,
             error->message);
}

GpuReadings cuda_read_sensors(const Backend *backend) {
    GpuReadings readings;
    double *values = readings.values;
    for (Reading reading = 0; reading < READING_COUNT; reading++)
        values[reading] = NAN;
    void *card = ((const CudaBackend *)backend)->managed_card;
    if (!card)
        return readings;

    Utilisation percent;
    if (nvml.read_utilisation(card, &percent) == 0)
        values[READING_UTILISATION] = percent.kernels / 100.0;
    MemoryUse memory;
    if (nvml.read_memory(card, &memory) == 0) {
        values[READING_MEMORY_USED] = (double)memory.used;
        values[READING_MEMORY_TOTAL] = (double)memory.total;
    }
    unsigned celsius;
    if (nvml.read_temperature(card, SENSOR_ON_CHIP, &celsius) == 0)
        values[READING_TEMPERATURE] = celsius;
    unsigned long long reasons;
    if (nvml.read_throttles(card, &reasons) == 0) {
        values[READING_THROTTLED_BY_POWER] =
            (reasons & (THROTTLE_POWER_CAP | THROTTLE_POWER_BRAKE)) != 0;
        values[READING_THROTTLED_BY_HEAT] =
            (reasons & (THROTTLE_HEAT_BY_DRIVER | THROTTLE_HEAT_BY_HARDWARE)) != 0;
        values[READING_THROTTLED_BY_HARDWARE] = (reasons & THROTTLE_HARDWARE) != 0;
    }
    return readings;
}
