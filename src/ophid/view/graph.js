// Draws a control-flow graph in layers. Blocks come in reverse postorder, so an edge upward closes a cycle.
const NODE = { width: 48, height: 20, across: 62, down: 44 };

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// A block lies below all its forward predecessors, and as near their middle as its neighbours allow.
function layOut(blocks) {
  const nodes = new Map(blocks.map((block, order) => [block.id, { block, order, layer: 0, above: [], x: 0 }]));
  const layers = [];
  for (const node of nodes.values()) {
    (layers[node.layer] ??= []).push(node);
    for (const target of node.block.targets.map((id) => nodes.get(id))) {
      if (target.order <= node.order) continue;
      target.layer = Math.max(target.layer, node.layer + 1);
      target.above.push(node);
    }
  }
  const mean = (some, measure) => some.reduce((sum, each) => sum + measure(each), 0) / (some.length || 1);
  for (const layer of layers) {
    for (const node of layer) node.wish = mean(node.above, (each) => each.x);
    layer.sort((one, other) => one.wish - other.wish);
    layer.forEach((node, at) => (node.x = at ? Math.max(node.wish, layer[at - 1].x + NODE.across) : node.wish));
    const drift = mean(layer, (node) => node.x - node.wish);
    for (const node of layer) Object.assign(node, { x: node.x - drift, y: (node.layer + 0.5) * NODE.down });
  }
  return nodes;
}

// An edge that skips layers bows out to the right, and one that goes back bows out to the left.
function edgePath(from, to) {
  const span = to.layer - from.layer, half = NODE.width / 2, top = NODE.height / 2;
  if (span === 1) return `M${from.x},${from.y + top}L${to.x + Math.sign(from.x - to.x) * 6},${to.y - top}`;
  const side = span > 0 ? 1 : -1, bow = half + 14 + Math.min(60, 7 * Math.abs(span));
  const far = side * (Math.max(side * from.x, side * to.x) + bow);
  return `M${from.x + side * half},${from.y + 5}C${far},${from.y + 12} ${far},${to.y - 12} ${to.x + side * half},${to.y - 5}`;
}

function drawGraph(blocks) {
  const nodes = layOut(blocks), edges = svgElement("g", {}), boxes = svgElement("g", {});
  let left = 0, right = 0, bottom = 0;
  for (const node of nodes.values()) {
    for (const target of new Set(node.block.targets.map((id) => nodes.get(id)))) {
      edges.append(svgElement("path", { d: edgePath(node, target), class: target.order <= node.order ? "back" : "" }));
    }
    const box = { x: -NODE.width / 2, y: -NODE.height / 2, width: NODE.width, height: NODE.height, rx: 4 };
    const place = { transform: `translate(${node.x},${node.y})`, "data-block": node.block.id, class: node.block.change };
    boxes.append(svgElement("g", place, svgElement("rect", box), svgElement("text", {}, `b${node.block.id}`)));
    [left, right, bottom] = [Math.min(left, node.x), Math.max(right, node.x), Math.max(bottom, node.y)];
  }
  const tip = { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const arrow = svgElement("marker", tip, svgElement("path", { d: "M0,0L6,3L0,6z" }));
  const width = right - left + 170, height = bottom + NODE.down;
  return svgElement("svg", { width, height, viewBox: `${left - 85} 0 ${width} ${height}` }, arrow, edges, boxes);
}
