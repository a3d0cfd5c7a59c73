// Draws shapes with WebGL.

/** @typedef {{min: Vector, size: Vector, corners: string}} Shape As `shape.rs` packs it. */
/** @typedef {{shape: Shape, color: number[], opacity: number, isOnTop?: boolean}} Layer */
/** @typedef {{buffer: WebGLBuffer | null, faces: number, edges: number}} Mesh Its counts are of corners. */

const VERTEX_SHADER = `
  attribute vec4 corner;
  uniform mat3 turn;
  uniform vec3 eye;
  uniform vec4 lens;
  varying vec2 heightAndLight;
  void main() {
    vec3 at = (corner.xyz - eye) * turn;
    heightAndLight = corner.yw;
    gl_Position = vec4(at.xy * lens.xy, -at.z * lens.w - 2.0 * lens.z, -at.z);
  }`;
const FRAGMENT_SHADER = `
  precision highp float;
  uniform vec4 color;
  uniform float cut;
  varying vec2 heightAndLight;
  void main() {
    if (heightAndLight.x > cut) discard;
    gl_FragColor = vec4(color.rgb * heightAndLight.y * (gl_FrontFacing ? 1.0 : 0.45), 1.0) * color.a;
  }`;
const SUN = [0.33, 0.93, 0.16];

/** @type {(shape: Shape) => Vector[]} Three for each triangle. */
function cornersOf({ min, size, corners }) {
  const bytes = atob(corners);
  const share = (/** @type {number} */ at) => (bytes.charCodeAt(2 * at) + 256 * bytes.charCodeAt(2 * at + 1)) / 65535;
  return Array.from({ length: bytes.length / 6 }, (_, at) => min.map((it, axis) => it + size[axis] * share(3 * at + axis)));
}

/** @type {(a: Vector, b: Vector, c: Vector) => Vector} */
function normalOf(a, b, c) {
  const [[x, y, z], [u, v, w]] = [plus(b, a, -1), plus(c, a, -1)];
  const cross = [y * w - z * v, z * u - x * w, x * v - y * u];
  return plus([0, 0, 0], cross, 1 / (Math.hypot(...cross) || 1));
}

/** @type {(gl: WebGLRenderingContext, shape: Shape) => Mesh} Its lit faces, and then its creases. */
function upload(gl, shape) {
  const corners = cornersOf(shape);
  /** @type {number[]} */
  const numbers = [];
  /** @type {Map<string, {ends: Vector[], normal: Vector}>} */
  const creases = new Map();
  for (let at = 0; at < corners.length; at += 3) {
    const triangle = corners.slice(at, at + 3);
    const [normal, names] = [normalOf(triangle[0], triangle[1], triangle[2]), triangle.map(String)];
    triangle.forEach((corner, side) => {
      numbers.push(...corner, 0.68 + 0.58 * dot(normal, SUN));
      const next = (side + 1) % 3;
      const key = [names[side], names[next]].sort().join();
      const other = creases.get(key);
      if (other && dot(other.normal, normal) > 0.9) creases.delete(key);
      else creases.set(key, { ends: [corner, triangle[next]], normal });
    });
  }
  creases.forEach(({ ends }) => numbers.push(...ends[0], 1, ...ends[1], 1));
  const buffer = gl.createBuffer();
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(numbers), gl.STATIC_DRAW);
  return { buffer, faces: corners.length, edges: 2 * creases.size };
}

/** @typedef {(layers: Layer[], camera: Camera, cut: number) => void} Painter */

/** @type {(canvas: HTMLCanvasElement) => Painter | null} Null if the browser has no WebGL. */
function painterFor(canvas) {
  const gl = canvas.getContext("webgl");
  const program = gl?.createProgram();
  if (!gl || !program) return null;
  for (const [kind, source] of /** @type {const} */ ([[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]])) {
    const shader = gl.createShader(kind);
    if (!shader) return null;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return null;
  gl.useProgram(program);
  gl.enableVertexAttribArray(0);
  [gl.BLEND, gl.POLYGON_OFFSET_FILL].forEach((it) => gl.enable(it));
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  const uniform = (/** @type {string} */ name) => gl.getUniformLocation(program, name);
  /** @type {Map<Shape, Mesh>} */
  const meshes = new Map();

  /** @type {(layer: Layer, cut: number) => void} */
  const draw = ({ shape, color, opacity, isOnTop }, cut) => {
    const mesh = meshes.get(shape) ?? upload(gl, shape);
    const isOpaque = opacity === 1;
    /** @type {(light: number, alpha: number) => void} */
    const tint = (light, alpha) => gl.uniform4fv(uniform("color"), [...color.map((it) => (it * light) / 255), alpha]);
    meshes.set(shape, mesh);
    gl.bindBuffer(gl.ARRAY_BUFFER, mesh.buffer);
    gl.vertexAttribPointer(0, 4, gl.FLOAT, false, 0, 0);
    gl.uniform1f(uniform("cut"), isOnTop ? 1e9 : cut);
    gl[isOnTop ? "disable" : "enable"](gl.DEPTH_TEST);
    gl.depthMask(isOpaque);
    tint(1, opacity);
    // Insides show where the level is cut open. They are nearest, so that no floor shows through a wall.
    gl.enable(gl.CULL_FACE);
    for (const [culled, offset] of isOpaque ? [[gl.FRONT, 1], [gl.BACK, 2]] : [[gl.BACK, 1]]) {
      gl.cullFace(culled);
      gl.polygonOffset(offset / 2, offset * 2);
      gl.drawArrays(gl.TRIANGLES, 0, mesh.faces);
    }
    tint(isOpaque ? 0.3 : 1, isOpaque ? 0.6 : Math.min(1, 3 * opacity));
    gl.drawArrays(gl.LINES, mesh.faces, mesh.edges);
  };

  return (layers, camera, cut) => {
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix3fv(uniform("turn"), false, axesOf(camera).flat());
    gl.uniform3fv(uniform("eye"), eyeOf(camera));
    // The last two are the near plane, and a depth scale that puts the far one out of sight.
    gl.uniform4f(uniform("lens"), canvas.height / canvas.width / SPREAD, 1 / SPREAD, camera.distance / 20, 1);
    layers.forEach((it) => draw(it, cut));
  };
}
