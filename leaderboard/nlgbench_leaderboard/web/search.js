const ACCENTS = "[\\u0300-\\u036f]";
const ALIKE = ["['‘’]", '["“”]'];

// Finds the query in decomposed text, whatever the case, accents, shape of quotes and amount of space.
function searchPattern(query) {
  const plain = query.normalize("NFD").replace(new RegExp(ACCENTS, "g"), "").trim().replace(/\s+/g, " ");
  const parts = [...plain].map((character) => {
    if (character === " ") return "\\s+";
    const alike = ALIKE.find((kind) => new RegExp(kind).test(character));
    return alike ?? `${character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&")}${ACCENTS}*`;
  });
  return plain ? new RegExp(`(${parts.join("")})`, "i") : null;
}

function holds(text, pattern) {
  return pattern.test(text.normalize("NFD"));
}

// The text with what the search found marked. With no search, the words that `rival` lacks are shaded.
function marked(text, pattern, rival) {
  const wrap = (tag, parts, wanted) =>
    parts.map((part, index) => (index % 2 && wanted(part) ? element(tag, "", part) : part));
  if (pattern) {
    const parts = text.normalize("NFD").split(pattern);
    return wrap("mark", parts.map((part) => part.normalize("NFC")), () => true);
  }
  if (rival === undefined) return [text];
  const word = /([\p{L}\p{M}\p{N}]+(?:['’]\p{L}+)?)/u;
  const known = new Set(rival.toLowerCase().split(word));
  return wrap("ins", text.split(word), (part) => !known.has(part.toLowerCase()));
}
