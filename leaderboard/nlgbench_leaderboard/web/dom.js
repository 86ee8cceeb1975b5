// Strings become text nodes, so that no name or output is ever read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Options as [value, label]. Returns the value chosen, which is the first where `choice` is not on offer.
function offer(select, options, choice) {
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  if (options.some(([value]) => value === choice)) select.value = choice;
  return select.value;
}

function warn(paragraphs, sentences) {
  for (const paragraph of paragraphs) {
    paragraph.textContent = sentences.join(" ");
    paragraph.hidden = !sentences.length;
  }
}

const opened = new Map();

function parcel(name) {
  if (!opened.has(name)) opened.set(name, unpack(document.getElementById(`parcel-${name}`)));
  return opened.get(name);
}

async function unpack(script) {
  if (script.type === "application/json") return JSON.parse(script.textContent);
  const binary = atob(script.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}
