// Any page sends the saves that still wait in this browser, since their round may be closed by now and linked from nowhere.

import { Outbox, refusalInWords } from "./outbox.js";

function announce(words, tone) {
  const notice = Object.assign(document.createElement("p"), { className: `notice ${tone}`, role: "status", textContent: words });
  document.getElementById("main").prepend(notice);
}

for (const outbox of Outbox.waiting()) {
  const saved = [];
  const refused = [];
  for (let reply; outbox.next.length && (reply = await outbox.send({ saves: outbox.next })); ) {
    saved.push(...reply.saved);
    refused.push(...reply.refused);
  }
  if (refused.length) announce(refusalInWords(refused), "warning");
  if (saved.length) announce(`Answers that waited in this browser, and are saved now: ${saved.length}.`, "success");
}
