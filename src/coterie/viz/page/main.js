// Selects a community, or a node in it, or with null nothing, in all three views at once.
function select(label, name = null) {
  const dot = name === null ? null : dots.find((each) => belongs(each, label) && nameOf(each) === name);
  Object.assign(selection, { label, name, dot: dot ?? null });
  byId("search").value = "";
  showSelection();
  markRow();
  repaint();
}

document.onkeydown = (event) => event.key === "Escape" && select(null);
setUpTable();
setUpPanel();
setUpMap();
