// Places the labels of a chart so that none overlap. It runs in the browser, since only there are the chart's size,
// its zoom and the width of text known. The frame is a raster of cells, each with a cost for covering it.
const CELL = 3, LINE_HEIGHT = 13, AREA_PER_POINT_LABEL = 16000
const LINE = 2, POINT = 4, LABEL = 1e6

export default ({plot, font, log}) => {
  const width = plot.inner_width, height = plot.inner_height
  if (!(width > 0 && height > 0)) return
  const x = scale(plot.x_range, 0, width, log), y = scale(plot.y_range, height, 0, log)
  const raster = new Raster(width, height)
  const context = document.createElement("canvas").getContext("2d")
  context.font = font
  const frame = {x, y, raster, measure: (text) => context.measureText(text).width + 4}
  const tagged = (tag) => plot.renderers.filter((renderer) => renderer.tags.includes(tag))

  for (const {data_source: {data}} of tagged("lines"))
    for (let i = 0; i < data.x0.length; i++) {
      const line = visiblePart(frame, data, i)
      if (line) raster.mark(along(line, 0), LINE)
    }
  for (const {data_source: {data}, glyph} of tagged("points"))
    for (let i = 0; i < data.size.length; i++)
      raster.mark([box(x.to(data[glyph.x.field][i]), y.to(data[glyph.y.field][i]), data.size[i], data.size[i])], POINT)
  for (const [tag, place] of [["line labels", placeOnLines], ["point labels", placeByPoints]])
    for (const {data_source} of tagged(tag)) {
      // Edited in place, so that a server is not sent the layout.
      place(frame, data_source.data)
      data_source.change.emit()
    }
}

function scale(range, from, to, log) {
  const [forward, back] = log ? [Math.log, Math.exp] : [(value) => value, (value) => value]
  const start = forward(range.start), factor = (to - from) / (forward(range.end) - start)
  return {to: (value) => from + (forward(value) - start) * factor, from: (pixel) => back(start + (pixel - from) / factor)}
}

const box = (x, y, width, height) => [x - width / 2, y - height / 2, x + width / 2, y + height / 2]

// A strip of small boxes, which stands for a line or for sloping text.
function along([x0, y0, x1, y1], thickness) {
  const steps = Math.max(1, Math.ceil(Math.hypot(x1 - x0, y1 - y0) / Math.max(CELL, thickness / 2)))
  return Array.from({length: steps + 1}, (_, i) => box(x0 + (x1 - x0) * i / steps, y0 + (y1 - y0) * i / steps, thickness, thickness))
}

class Raster {
  constructor(width, height) {
    Object.assign(this, {width, height, columns: Math.ceil(width / CELL) + 1})
    this.cells = new Float32Array(this.columns * (Math.ceil(height / CELL) + 1))
  }

  visit(boxes, act) {
    for (const [left, top, right, bottom] of boxes)
      for (let row = Math.floor(Math.max(top, 0) / CELL); row <= Math.min(bottom, this.height) / CELL; row++)
        for (let column = Math.floor(Math.max(left, 0) / CELL); column <= Math.min(right, this.width) / CELL; column++)
          act(row * this.columns + column)
  }

  mark(boxes, cost) {
    this.visit(boxes, (cell) => this.cells[cell] = Math.max(this.cells[cell], cost))
  }

  cost(boxes) {
    let sum = boxes.filter(([left, top, right, bottom]) => !this.holds(left, top) || !this.holds(right, bottom)).length * LABEL
    this.visit(boxes, (cell) => sum += this.cells[cell])
    return sum
  }

  holds(x, y) {
    return x >= 0 && y >= 0 && x <= this.width && y <= this.height
  }
}

// Row i's segment in pixels, cut to the frame, or null if it lies outside.
function visiblePart({x, y, raster}, data, i) {
  const x0 = x.to(data.x0[i]), y0 = y.to(data.y0[i]), dx = x.to(data.x1[i]) - x0, dy = y.to(data.y1[i]) - y0
  let enter = 0, leave = 1
  for (const [start, step, size] of [[x0, dx, raster.width], [y0, dy, raster.height]]) {
    const near = -start / step, far = (size - start) / step
    enter = Math.max(enter, Math.min(near, far))
    leave = Math.min(leave, Math.max(near, far))
  }
  return enter < leave ? [x0 + dx * enter, y0 + dy * enter, x0 + dx * leave, y0 + dy * leave] : null
}

const cheapest = (spots) => spots.reduce((best, spot) => spot.cost < best.cost ? spot : best, {cost: Infinity})

function put({x, y, raster}, data, i, spot) {
  raster.mark(spot.boxes, LABEL)
  data.x[i] = x.from(spot.x)
  data.y[i] = y.from(spot.y)
  data.alpha[i] = 1
}

// A line's label slides along it, above or below. It is always shown while any of the line is.
function placeOnLines(frame, data) {
  for (let i = 0; i < data.text.length; i++) {
    data.alpha[i] = 0
    const line = visiblePart(frame, data, i)
    if (!line) continue
    const [x0, y0, x1, y1] = line, length = Math.hypot(x1 - x0, y1 - y0), half = frame.measure(data.text[i]) / 2
    const cos = (x1 - x0) / length, sin = (y1 - y0) / length, level = Math.abs(sin) < 1e-6
    const spots = []
    for (let slide = 0; slide <= Math.max(0, length - 2 * half); slide += 8)
      for (const [lift, penalty] of [[10, 0], [-10, 4], [24, 150], [-24, 150]]) {
        const distance = level ? length - slide - half - 2 : slide + half
        const x = x0 + cos * distance + sin * lift, y = y0 + sin * distance - cos * lift
        const boxes = level ? [box(x, y, 2 * half, LINE_HEIGHT - 1)]
          : along([x - cos * half, y - sin * half, x + cos * half, y + sin * half], LINE_HEIGHT - 3)
        spots.push({x, y, boxes, cost: frame.raster.cost(boxes) + penalty + slide / 40})
      }
    put(frame, data, i, cheapest(spots))
    data.angle[i] = -Math.atan2(sin, cos)
  }
}

// Rows come longest first. A label sits beside its point, or further off on a leader line, or is left out.
function placeByPoints(frame, data) {
  const {x, y, raster} = frame, named = new Set(), most = Math.max(8, raster.width * raster.height / AREA_PER_POINT_LABEL)
  for (let i = 0; i < data.text.length; i++) {
    data.alpha[i] = data.leader_alpha[i] = 0
    const px = x.to(data.x0[i]), py = y.to(data.y0[i]), radius = data.size[i] / 2
    if (named.size >= most || named.has(data.text[i]) || !raster.holds(px, py)) continue
    const width = frame.measure(data.text[i]), spots = []
    for (const gap of [4, 18, 36, 60, 90])
      for (let turn = 0; turn < 16; turn++) {
        const cos = Math.cos(turn * Math.PI / 8), sin = Math.sin(turn * Math.PI / 8)
        const tip = [px + cos * (radius + gap), py + sin * (radius + gap)], side = Math.sign(Math.round(cos * 4))
        const spot = {x: tip[0] + side * width / 2, y: tip[1] + (side ? sin : Math.sign(sin)) * LINE_HEIGHT / 2, tip}
        spot.boxes = [box(spot.x, spot.y, width, LINE_HEIGHT)]
        spot.leader = gap > 4 ? along([px + cos * (radius + 3), py + sin * (radius + 3), ...tip], 0) : []
        spot.cost = raster.cost(spot.boxes) + raster.cost(spot.leader) + gap / 2 + (side ? Math.abs(sin) : 2)
        spots.push(spot)
      }
    const spot = cheapest(spots)
    if (spot.cost > 40 * POINT) continue
    put(frame, data, i, spot)
    raster.mark(spot.leader, 4 * POINT)
    named.add(data.text[i])
    data.x1[i] = x.from(spot.tip[0])
    data.y1[i] = y.from(spot.tip[1])
    data.leader_alpha[i] = spot.leader.length ? 0.6 : 0
  }
}
