// Draws a frame with WebGL2: layers, then links, then a point sprite for each agent.
import { getThemeColour } from "./dom.js";

/**
 * Maps a world point to `scale * point + (x, y)`, in pixels from the bottom left.
 * @typedef {{scale: number, x: number, y: number}} View
 */

const SHADER_PRELUDE = `#version 300 es
precision highp float;
precision highp int;
uniform vec3 view;
uniform vec2 screen;
uniform sampler2D palette;
vec2 toPixels(vec2 point) { return point * view.z + view.xy; }
vec4 toClipSpace(vec2 position) { return vec4(position / screen * 2.0 - 1.0, 0.0, 1.0); }
vec4 getPaletteColour(float paletteIndex) {
  vec4 colour = texelFetch(palette, ivec2(paletteIndex + 0.5, 0), 0);
  return vec4(colour.rgb * colour.a, colour.a);
}
`;

const SHAPES = ["disc", "tile", "arrow"];

const MARKER_SHADERS = [
  `layout(location = 0) in float x;
  layout(location = 1) in float y;
  layout(location = 2) in float heading;
  layout(location = 3) in float paletteIndex;
  uniform float radius;
  flat out vec2 centre, forward;
  flat out vec4 colour;
  void main() {
    float angle = heading * 6.2831853 / 256.0;
    centre = toPixels(vec2(x, y));
    forward = vec2(cos(angle), sin(angle));
    colour = getPaletteColour(paletteIndex);
    // Some GPUs clip a whole sprite whose centre is off screen.
    vec2 inside = clamp(centre, vec2(0.5), screen - 0.5);
    gl_Position = toClipSpace(distance(inside, centre) < 1.5 * radius ? inside : centre);
    gl_PointSize = 2.0 * radius + 1.0;
  }`,
  `uniform float radius;
  uniform int shape;
  flat in vec2 centre, forward;
  flat in vec4 colour;
  out vec4 result;
  float getSignedDistance(vec2 offset) {
    if (shape == 0) return length(offset) - radius;
    if (shape == 1) return max(abs(offset.x), abs(offset.y)) <= radius ? -1.0 : 1.0;
    vec2 p = vec2(dot(offset, forward), abs(offset.y * forward.x - offset.x * forward.y));
    return max(0.33 * (p.x - radius) + 0.944 * p.y, -0.864 * (p.x + 0.4 * radius) - 0.504 * p.y);
  }
  void main() {
    float signedDistance = getSignedDistance(gl_FragCoord.xy - centre);
    float rim = shape == 0 && radius >= 4.0 ? clamp(signedDistance + 1.75, 0.0, 1.0) : 0.0;
    result = vec4(colour.rgb * (1.0 - 0.3 * rim), colour.a) * clamp(0.5 - signedDistance, 0.0, 1.0);
  }`,
];

const LAYER_SHADERS = [
  `void main() { gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0); }`,
  `uniform sampler2D cells;
  uniform vec2 world;
  uniform float stagger;
  out vec4 result;
  void main() {
    ivec2 size = textureSize(cells, 0);
    vec2 point = (gl_FragCoord.xy - view.xy) / view.z;
    point.x -= stagger * mod(floor(point.y), 2.0);
    ivec2 cell = clamp(ivec2(point / world * vec2(size)), ivec2(0), size - 1);
    result = getPaletteColour(255.0 * texelFetch(cells, cell, 0).r);
  }`,
];

const LINK_SHADERS = [
  `layout(location = 0) in vec2 endpoint;
  void main() { gl_Position = toClipSpace(toPixels(endpoint)); }`,
  `uniform vec4 linkColour;
  out vec4 result;
  void main() { result = linkColour; }`,
];

/** @param {string} name */
function getThemeRgb(name) {
  return (getThemeColour(name).match(/\d+/g) ?? []).map((channel) => Number(channel) / 255);
}

/**
 * Adapts a marker to its size in pixels, as the picture renderer in src/render does.
 * @param {Markers["shape"]} shape
 * @param {number} radius
 */
function chooseSprite(shape, radius) {
  if (shape === "tile")
    return { shape, radius: radius >= 4 ? radius - 0.5 : Math.max(radius, 0.5) + 0.01 };
  if (shape === "arrow" && radius >= 2) return { shape, radius };
  return { shape: "disc", radius: Math.max(shape === "arrow" ? 0.6 * radius : radius, 0.6) };
}

export class Renderer {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.programs = {
      markers: this.#linkProgram(MARKER_SHADERS),
      layer: this.#linkProgram(LAYER_SHADERS),
      links: this.#linkProgram(LINK_SHADERS),
    };
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    for (const unit of [gl.TEXTURE0, gl.TEXTURE1]) {
      gl.activeTexture(unit);
      gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    }
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** @param {string[]} sources Of the vertex and the fragment shader. */
  #linkProgram(sources) {
    const { gl } = this;
    const program = gl.createProgram();
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, index) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(type));
      gl.shaderSource(shader, SHADER_PRELUDE + sources[index]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS))
      throw new Error(`${gl.getProgramInfoLog(program)}`);
    return program;
  }

  /**
   * Uploads a frame's arrays to the GPU.
   * @param {Frame} frame
   */
  uploadFrame({ bytes }) {
    this.gl.bufferData(this.gl.ARRAY_BUFFER, bytes, this.gl.STREAM_DRAW);
  }

  /**
   * @param {Frame} frame The frame that was last uploaded.
   * @param {View} view
   */
  render(frame, view) {
    const { gl } = this;
    const { width, height } = gl.canvas;
    gl.viewport(0, 0, width, height);
    gl.disable(gl.SCISSOR_TEST);
    gl.clearColor(0, 0, 0, 0);
    gl.clear(gl.COLOR_BUFFER_BIT);
    if (frame.arrangement === "space") {
      const [left, right] = [0, frame.width].map((x) =>
        Math.round(Math.min(Math.max(x * view.scale + view.x, 0), width)),
      );
      const [bottom, top] = [0, frame.height].map((y) =>
        Math.round(Math.min(Math.max(y * view.scale + view.y, 0), height)),
      );
      gl.enable(gl.SCISSOR_TEST);
      gl.scissor(left, bottom, right - left, top - bottom);
    }
    const [red, green, blue] = getThemeRgb("world");
    gl.clearColor(red, green, blue, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
    for (const layer of frame.layers) this.#renderLayer(frame, layer, view);
    if (frame.links.count > 0) this.#renderLinks(frame, view);
    for (const markers of frame.markers) this.#renderMarkers(frame, markers, view);
  }

  /**
   * Returns a function that looks up the program's uniforms.
   * @param {WebGLProgram} program
   * @param {View} view
   * @param {number} attributeCount The number of vertex attributes that it reads.
   */
  #bindProgram(program, view, attributeCount) {
    const { gl } = this;
    const getUniform = (/** @type {string} */ name) => gl.getUniformLocation(program, name);
    gl.useProgram(program);
    gl.uniform3f(getUniform("view"), view.x, view.y, view.scale);
    gl.uniform2f(getUniform("screen"), gl.canvas.width, gl.canvas.height);
    for (let index = 0; index < 4; index++) {
      if (index < attributeCount) gl.enableVertexAttribArray(index);
      else gl.disableVertexAttribArray(index);
    }
    return getUniform;
  }

  /**
   * @param {Frame} frame
   * @param {Colouring} colouring
   */
  #setPalette({ bytes }, { palette }) {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 256, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, bytes, palette);
  }

  /**
   * @param {Frame} frame
   * @param {Layer} layer
   * @param {View} view
   */
  #renderLayer(frame, layer, view) {
    const { gl } = this;
    const getUniform = this.#bindProgram(this.programs.layer, view, 0);
    gl.uniform1i(getUniform("cells"), 1);
    const stagger = frame.staggered ? 0.5 : 0;
    gl.uniform1f(getUniform("stagger"), stagger);
    gl.uniform2f(getUniform("world"), frame.width - stagger, frame.height);
    this.#setPalette(frame, layer.colouring);
    gl.activeTexture(gl.TEXTURE1);
    gl.texImage2D(
      gl.TEXTURE_2D,
      0,
      gl.R8,
      layer.columns,
      layer.rows,
      0,
      gl.RED,
      gl.UNSIGNED_BYTE,
      frame.bytes,
      layer.colouring.indices,
    );
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  /**
   * @param {Frame} frame
   * @param {View} view
   */
  #renderLinks({ links }, view) {
    const { gl } = this;
    const linkColour = [...getThemeRgb("muted"), 1].map((channel) => channel * links.opacity);
    gl.uniform4fv(this.#bindProgram(this.programs.links, view, 1)("linkColour"), linkColour);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, links.endpoints);
    gl.drawArrays(gl.LINES, 0, 2 * links.count);
  }

  /**
   * @param {Frame} frame
   * @param {Markers} markers
   * @param {View} view
   */
  #renderMarkers(frame, markers, view) {
    const { gl } = this;
    const getUniform = this.#bindProgram(this.programs.markers, view, 4);
    const { shape, radius } = chooseSprite(markers.shape, (markers.size * view.scale) / 2);
    gl.uniform1f(getUniform("radius"), radius);
    gl.uniform1i(getUniform("shape"), SHAPES.indexOf(shape));
    this.#setPalette(frame, markers.colouring);

    gl.vertexAttribPointer(0, 1, gl.FLOAT, false, 0, markers.x);
    gl.vertexAttribPointer(1, 1, gl.FLOAT, false, 0, markers.y);
    gl.vertexAttribPointer(2, 1, gl.UNSIGNED_BYTE, false, 0, markers.headings);
    gl.vertexAttribPointer(3, 1, gl.UNSIGNED_BYTE, false, 0, markers.colouring.indices);
    gl.drawArrays(gl.POINTS, 0, markers.count);
  }
}
