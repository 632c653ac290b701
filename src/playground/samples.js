// Sample images, drawn here so that the page needs no files.

const SAMPLE_WIDTH = 1200;
const SAMPLE_HEIGHT = 750;

/**
 * The same numbers on every visit, from 0 to 1.
 * @param {number} seed
 */
function seededRandom(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/**
 * @param {CanvasGradient} gradient
 * @param {string[]} colours
 */
function spreadColours(gradient, colours) {
  colours.forEach((colour, index) => gradient.addColorStop(index / (colours.length - 1), colour));
  return gradient;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function drawDisc(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

/**
 * Smooth sky, points of light and sharp edges.
 * @param {CanvasRenderingContext2D} pen
 */
function drawLandscape(pen) {
  const random = seededRandom(20011);
  const sky = ["#141a4d", "#5b3a8e", "#e2607a", "#ffc46b"];
  pen.fillStyle = spreadColours(pen.createLinearGradient(0, 0, 0, 480), sky);
  pen.fillRect(0, 0, SAMPLE_WIDTH, SAMPLE_HEIGHT);
  pen.fillStyle = "#fff6dc";
  for (let star = 0; star < 220; star++)
    drawDisc(pen, random() * SAMPLE_WIDTH, random() ** 2 * 260, 0.5 + random() * 1.2);
  drawDisc(pen, 600, 330, 95);

  ["#b4588a", "#75407f", "#3f2f68", "#151a3a"].forEach((colour, ridge) => {
    const phase = random() * 6;
    const land = new Path2D(`M0 ${SAMPLE_HEIGHT}`);
    pen.fillStyle = colour;
    for (let x = 0; x <= SAMPLE_WIDTH; x += 8) {
      const swell = 38 * Math.sin(x / 150 + phase) + 16 * Math.sin(x / 47 + 2 * phase);
      const y = 420 + 85 * ridge + swell + 7 * random();
      land.lineTo(x, y);
      if (ridge < 2 || random() < 0.6) continue;
      const size = (ridge - 1) * (3 + 4 * random());
      for (let tier = 1; tier <= 4; tier++) {
        const reach = size * (1.5 - tier / 4);
        pen.fill(
          new Path2D(`M${x} ${y - size * (tier + 1)}l${reach} ${2.3 * size}h${-2 * reach}z`),
        );
      }
    }
    land.lineTo(SAMPLE_WIDTH, SAMPLE_HEIGHT);
    pen.fill(land);
  });
}

/**
 * Hues, greys, fine lines and text, inside a transparent margin.
 * @param {CanvasRenderingContext2D} pen
 */
function drawChart(pen) {
  pen.fillStyle = "#f7f5ef";
  pen.fillRect(40, 40, 1120, 670);
  for (let patch = 0; patch < 12; patch++) {
    pen.fillStyle = `hsl(${30 * patch} 85% 55%)`;
    pen.fillRect(72 + 88 * patch, 72, 88, 110);
  }
  pen.fillStyle = spreadColours(pen.createLinearGradient(72, 0, 1128, 0), ["#000", "#fff"]);
  pen.fillRect(72, 198, 1056, 56);

  pen.fillStyle = "#16161d";
  for (let spoke = 0; spoke < 48; spoke++) {
    pen.beginPath();
    pen.moveTo(272, 480);
    pen.arc(272, 480, 200, (spoke * Math.PI) / 24, ((spoke + 0.5) * Math.PI) / 24);
    pen.fill();
  }
  for (let x = 520, width = 1; x < 1110; x += 2 * Math.floor(width), width += 0.25)
    pen.fillRect(x, 580, Math.floor(width), 100);
  for (let y = 340, size = 56; size > 8; y += size + 10, size *= 0.7) {
    pen.font = `${size}px sans-serif`;
    pen.fillText("Light bends in glass", 520, y);
  }
}

/**
 * Light that falls off towards the corners, as a flat field has.
 * @param {CanvasRenderingContext2D} pen
 */
function drawFlat(pen) {
  const [x, y] = [SAMPLE_WIDTH / 2, SAMPLE_HEIGHT / 2];
  pen.fillStyle = spreadColours(pen.createRadialGradient(x, y, 150, x, y, 720), ["#fff", "#999"]);
  pen.fillRect(0, 0, SAMPLE_WIDTH, SAMPLE_HEIGHT);
}

/** @param {CanvasRenderingContext2D} pen */
function drawLogo(pen) {
  Object.assign(pen, { strokeStyle: "#fff", fillStyle: "#fff", lineWidth: 8, lineJoin: "round" });
  pen.stroke(new Path2D("M60 24l40 72h-80z"));
  pen.font = "bold 52px sans-serif";
  pen.fillText("prismd", 120, 82, 180);
}

const SAMPLES = {
  landscape: { draw: drawLandscape, name: "landscape.jpg", type: "image/jpeg" },
  chart: { draw: drawChart, name: "chart.png", type: "image/png" },
  flat: { draw: drawFlat, name: "flat.jpg", type: "image/jpeg" },
  logo: { draw: drawLogo, name: "logo.png", type: "image/png", width: 320, height: 120 },
};

export const SAMPLE_KINDS = /** @type {(keyof typeof SAMPLES)[]} */ (Object.keys(SAMPLES));

/** @type {Partial<Record<keyof typeof SAMPLES, File>>} */
const drawnSamples = {};

/** @param {keyof typeof SAMPLES} kind */
export function sampleFile(kind) {
  if (drawnSamples[kind]) return drawnSamples[kind];
  const whole = { width: SAMPLE_WIDTH, height: SAMPLE_HEIGHT };
  const { draw, name, type, width, height } = { ...whole, ...SAMPLES[kind] };
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  draw(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")));
  // toBlob would wait for an idle moment, and could then replace a file chosen meanwhile.
  const text = atob(canvas.toDataURL(type, 0.92).split(",")[1]);
  const bytes = Uint8Array.from(text, (byte) => byte.charCodeAt(0));
  return (drawnSamples[kind] = new File([bytes], name, { type }));
}
