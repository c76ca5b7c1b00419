// The second click of a double click would land on whatever the first one brought up. So a page calls
// `settle()` as it shows the next thing to answer, and the spot that was clicked takes no click for a moment.
// Keys, and a click aimed somewhere else, are never held up.

const DOUBLE_CLICK_MS = 500;
const FINGER_SLIP_PX = 24;

// A page that has just loaded cannot know where the click that opened it fell, only when.
const ANYWHERE = "inset: 0";
let spot = ANYWHERE;

addEventListener("pointerdown", ({ clientX, clientY }) => {
  const size = 2 * FINGER_SLIP_PX;
  spot = `left: ${clientX - FINGER_SLIP_PX}px; top: ${clientY - FINGER_SLIP_PX}px; width: ${size}px; height: ${size}px`;
}, true);
addEventListener("keydown", () => (spot = ""), true);

export function settle() {
  const wait = DOUBLE_CLICK_MS - (spot === ANYWHERE ? performance.now() : 0);
  if (!spot || wait <= 0) return;
  const cover = document.createElement("div");
  cover.className = "settling";
  cover.style.cssText = spot;
  // Or the click would move the focus, and select a word.
  cover.addEventListener("mousedown", (event) => event.preventDefault());
  document.body.append(cover);
  setTimeout(() => cover.remove(), wait);
}
