# PRISMD_CUDA
# Finds the CUDA toolkit. Its absence means a CPU-only build, unless an option asked for CUDA.
# Sets HAVE_CUDA, CUDA_ARCHITECTURES, NVCC, NVCC_HOST_FLAGS, NVCC_ARCH_FLAGS, CUDA_CPPFLAGS and
# CUDA_LIBS, and for the summary cuda_summary and cuda_architectures.
AC_DEFUN([PRISMD_CUDA], [
AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [require CUDA, from the toolkit in DIR])
AS_HELP_STRING([--without-cuda], [build only the CPU back end])],
    [], [with_cuda=auto])
AC_ARG_WITH([cuda-arch],
    [AS_HELP_STRING([--with-cuda-arch=LIST],
        [GPU architectures, such as 90 or 75,86 or native @<:@all@:>@])],
    [AS_IF([test "$with_cuda" = auto], [with_cuda=yes])], [with_cuda_arch=all])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [extra flags for the CUDA compiler])
AC_ARG_VAR([CUDAHOSTCXX], [C++ compiler for nvcc to use])

AS_CASE([$with_cuda],
    [no], [NVCC=],
    [yes|auto], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin:/opt/cuda/bin])],
    [NVCC=$with_cuda/bin/nvcc])

have_cuda=no
AS_IF([test -n "$NVCC"], [
        _PRISMD_CUDA_VERSION
        _PRISMD_CUDA_ARCHITECTURES
        _PRISMD_CUDA_HOST_COMPILER
        _PRISMD_CUDA_RUNTIME
        have_cuda=yes
        cuda_summary="$cuda_version ($NVCC${NVCC_HOST_FLAGS:+ $NVCC_HOST_FLAGS})"
        AC_DEFINE([HAVE_CUDA], [1], [Define if the CUDA back end is built.])],
    [test "$with_cuda" = no], [cuda_summary="no (--without-cuda): CPU back end only"],
    [test "$with_cuda" = auto], [cuda_summary="no (nvcc not found): CPU back end only"],
    [AC_MSG_ERROR([nvcc not found: install the CUDA toolkit, or name it with --with-cuda=DIR])])
AC_DEFINE_UNQUOTED([CUDA_ARCHITECTURES], ["$cuda_architectures"],
    [The machine code (sm_) and PTX (compute_) in the binary.])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])
])

AC_DEFUN([_PRISMD_CUDA_VERSION], [
AC_MSG_CHECKING([the CUDA version])
cuda_version=$($NVCC --version 2>&AS_MESSAGE_LOG_FD | $SED -n 's/.*release \(@<:@0-9.@:>@*\),.*/\1/p')
AC_MSG_RESULT([${cuda_version:-unknown}])
AS_IF([test -z "$cuda_version"],
    [AC_MSG_ERROR([cannot run $NVCC: give --with-cuda the folder that holds bin/nvcc])])
AS_VERSION_COMPARE([$cuda_version], [11.8],
    [AC_MSG_ERROR([CUDA $cuda_version is too old: install 11.8 or later, or use --without-cuda])])
])

# Machine code also runs on later cards of its major version, so "all" takes the first of each,
# and beside them 75 (integer tensor cores) and 86 (fewer threads to a multiprocessor).
# PTX for the newest serves cards that the toolkit does not know.
AC_DEFUN([_PRISMD_CUDA_ARCHITECTURES], [
AC_MSG_CHECKING([for GPU architectures])
cuda_offered=$($NVCC --list-gpu-code | $SED 's/^sm_//' | sort -n | $AWK '$[]1 >= 61' | xargs)
AS_CASE([$with_cuda_arch],
    [all|yes], [cuda_wanted=$(printf '%s\n' $cuda_offered |
        $AWK '!seen@<:@int($[]1 / 10)@:>@++ || $[]1 == 75 || $[]1 == 86')],
    [native], [cuda_wanted=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader \
        2>&AS_MESSAGE_LOG_FD | grep '^@<:@0-9@:>@')],
    [cuda_wanted=$with_cuda_arch])
cuda_wanted=$(echo "$cuda_wanted" | $SED 's/sm_//g; s/\.//g' | tr ',; ' '\n\n\n' | grep . |
    sort -u | sort -n)
AS_IF([test -z "$cuda_wanted"],
    [AC_MSG_ERROR([--with-cuda-arch=$with_cuda_arch gives no GPU: choose from $cuda_offered])])
for arch in $cuda_wanted; do
    AS_CASE([" $cuda_offered "], [*" $arch "*], [],
        [AC_MSG_ERROR([CUDA $cuda_version cannot build architecture $arch: choose from $cuda_offered])])
    AS_VAR_APPEND([NVCC_ARCH_FLAGS], ["-gencode arch=compute_$arch,code=sm_$arch "])
    AS_VAR_APPEND([cuda_architectures], ["sm_$arch "])
done
AS_VAR_APPEND([NVCC_ARCH_FLAGS], ["-gencode arch=compute_$arch,code=compute_$arch"])
AS_VAR_APPEND([cuda_architectures], ["compute_$arch"])
AC_MSG_RESULT([$cuda_architectures])
AC_SUBST([NVCC_ARCH_FLAGS])
])

# nvcc refuses host compilers newer than itself, and a distribution's default often is.
AC_DEFUN([_PRISMD_CUDA_HOST_COMPILER], [
AC_MSG_CHECKING([for a C++ compiler that nvcc accepts])
printf '#include <type_traits>\n__global__ void kernel() {}\n' >conftest.cu
cuda_host=none
for candidate in ${CUDAHOSTCXX:-default g++-14 g++-13 g++-12 g++-11 g++-10}; do
    AS_IF([test "$candidate" = default], [NVCC_HOST_FLAGS=], [NVCC_HOST_FLAGS="-ccbin $candidate"])
    AS_IF([$NVCC $NVCC_HOST_FLAGS -std=c++17 -arch=sm_$arch $NVCCFLAGS -c conftest.cu \
            -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1],
        [cuda_host=$candidate; break])
done
AC_MSG_RESULT([$cuda_host])
AS_CASE([$cuda_version], [11.*], [cuda_advice=g++-11], [cuda_advice=g++-12])
AS_IF([test "$cuda_host" = none],
    [AC_MSG_ERROR([$NVCC cannot compile a kernel; config.log has its messages.
Install $cuda_advice, or name a compiler in CUDAHOSTCXX, or use --without-cuda.])])
AC_SUBST([NVCC_HOST_FLAGS])
])

# nvcc may be a wrapper script far from its toolkit, so it is asked where the files are.
# The runtime is static so that one binary starts with or without a driver.
AC_DEFUN([_PRISMD_CUDA_RUNTIME], [
AC_MSG_CHECKING([for the static CUDA runtime])
for word in $($NVCC $NVCC_HOST_FLAGS --dryrun conftest.cu 2>&1 |
        $SED -n 's/^.. INCLUDES=//p; s/^.. LIBRARIES=//p' | tr -d '"'); do
    AS_CASE([$word],
        [*/stubs|-I/usr/include], [],
        [-I*], [AS_VAR_APPEND([CUDA_CPPFLAGS], [" -isystem ${word@%:@-I}"])],
        [-L*], [AS_VAR_APPEND([CUDA_LIBS], [" $word"])])
done
AS_VAR_APPEND([CUDA_LIBS], [" -lcudart_static -lstdc++ -ldl -lrt -lpthread"])
_PRISMD_LINK_IFELSE([$CUDA_CPPFLAGS], [$CUDA_LIBS],
    [AC_LANG_PROGRAM([[#include <cuda_runtime_api.h>]], [[return cudaGetLastError();]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([cannot link libcudart_static.a; config.log has details.
Install the whole CUDA toolkit, or use --without-cuda.])])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBS])
])

# PRISMD_NPP
# Finds NPP and nvJPEG, which only benchmarks link. Sets HAVE_NPP, NPP_CPPFLAGS and NPP_LIBS.
AC_DEFUN([PRISMD_NPP], [
AC_ARG_WITH([npp],
    [AS_HELP_STRING([--with-npp@<:@=DIR@:>@],
        [benchmark against the NPP and nvJPEG in DIR/include and DIR/lib @<:@in the toolkit@:>@])],
    [], [with_npp=auto])
have_npp=no
AS_IF([test "$have_cuda" = yes && test "$with_npp" != no], [
    AC_MSG_CHECKING([for NPP and nvJPEG])
    NPP_LIBS="-lnppif -lnppig -lnppim -lnppicc -lnppidei -lnppc -lnvjpeg"
    AS_CASE([$with_npp], [yes|auto], [],
        [NPP_CPPFLAGS="-isystem $with_npp/include"
         NPP_LIBS="-L$with_npp/lib -Wl,-rpath,$with_npp/lib $NPP_LIBS"])
    _PRISMD_LINK_IFELSE([$CUDA_CPPFLAGS $NPP_CPPFLAGS], [$NPP_LIBS $CUDA_LIBS],
        [AC_LANG_PROGRAM([[#include <npp.h>
#include <nvjpeg.h>]], [[return !nppGetLibVersion() + nvjpegDestroy(0);]])],
        [have_npp=yes], [NPP_CPPFLAGS= NPP_LIBS=])
    AC_MSG_RESULT([$have_npp])])
AS_CASE([$have_npp:$with_npp], [yes:*|*:no|*:auto], [],
    [AC_MSG_ERROR([--with-npp needs CUDA, and npp.h and nvjpeg.h with their libraries])])
AC_SUBST([NPP_CPPFLAGS])
AC_SUBST([NPP_LIBS])
AM_CONDITIONAL([HAVE_NPP], [test "$have_npp" = yes])
])

# _PRISMD_LINK_IFELSE(CPPFLAGS, LIBS, PROGRAM, IF-TRUE, IF-FALSE)
AC_DEFUN([_PRISMD_LINK_IFELSE], [
saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $1" LIBS="$2 $LIBS"
AC_LINK_IFELSE([$3], [$4], [$5])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
])
