// Draws lines and names over the level, so that no wall hides them.

class Overlay {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Camera} camera
   */
  constructor(pen, camera) {
    this.pen = pen;
    this.eye = eyeOf(camera);
    this.axes = axesOf(camera);
    this.width = pen.canvas.clientWidth;
    this.height = pen.canvas.clientHeight;
    /** @type {number[][]} The middle and the width of each place that a name must keep clear of. */
    this.taken = [];
    pen.setTransform(pen.canvas.width / this.width, 0, 0, pen.canvas.height / this.height, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", lineCap: "round", lineJoin: "round" });
  }

  /** @type {(point: Vector) => number[] | null} Null if it is behind the camera. */
  pixel(point) {
    const [x, y, back] = this.axes.map((it) => dot(plus(point, this.eye, -1), it));
    const scale = this.height / 2 / SPREAD / -back;
    return back < -0.1 ? [this.width / 2 + x * scale, this.height / 2 - y * scale] : null;
  }

  /** @type {(pixels: (number[] | null)[], color: string, width: number) => void} */
  stroke(pixels, color, width) {
    this.pen.beginPath();
    pixels.forEach((it, at) => it && this.pen[pixels[at - 1] ? "lineTo" : "moveTo"](it[0], it[1]));
    Object.assign(this.pen, { strokeStyle: "#0007", lineWidth: width + 2 }).stroke();
    Object.assign(this.pen, { strokeStyle: color, lineWidth: width }).stroke();
  }

  /** @type {(points: Vector[], color: string, width: number) => void} */
  line(points, color, width) {
    this.stroke(points.map((it) => this.pixel(it)), color, width);
  }

  /** @type {(point: Vector, color: string, width: number) => void} */
  spot(point, color, width) {
    this.line([point, plus(point, [0.001, 0, 0.001])], color, width);
  }

  /** @type {(text: string, pixel: number[] | null, color: string) => void} Moves down until it is clear. */
  name(text, pixel, color) {
    if (!pixel) return;
    const [x, width] = [pixel[0], this.pen.measureText(text).width];
    let y = pixel[1];
    while (this.taken.some((it) => Math.abs(it[0] - x) < (it[2] + width) / 2 && Math.abs(it[1] - y) < 14)) y += 7;
    this.taken.push([x, y, width]);
    Object.assign(this.pen, { strokeStyle: "#101218", lineWidth: 4 }).strokeText(text, x, y);
    Object.assign(this.pen, { fillStyle: color }).fillText(text, x, y);
  }

  /** @type {(directions: Vector[]) => void} Shows which way the editor's X, Y and Z point. */
  compass(directions) {
    directions.forEach((direction, at) => {
      const color = ["#ff7a85", "#a5dc5a", "#6fb1ff"][at];
      const tip = (/** @type {number} */ length) =>
        [36 + length * dot(direction, this.axes[0]), this.height - 36 - length * dot(direction, this.axes[1])];
      this.stroke([tip(0), tip(18)], color, 2);
      this.name("XYZ"[at], tip(28), color);
    });
  }
}
