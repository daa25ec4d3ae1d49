// Which page to show, from the address after the #.

import { byId, fill, guardDoubleClicks } from "./dom.js";
import { showHome } from "./home.js";
import { showReplays } from "./replays.js";
import { showRoom } from "./room.js";

let current = new AbortController();

function route() {
  current.abort();
  current = new AbortController();
  for (const id of ["heading", "tools", "page", "toasts"]) fill(byId(id));
  for (const dialog of document.querySelectorAll("dialog")) dialog.remove();
  document.title = "Tickboard";
  scrollTo(0, 0);
  const [, page, key] = location.hash.split("/");
  if (page === "room") showRoom(key ?? "", current.signal);
  else if (page === "replays") showReplays(current.signal);
  else showHome(current.signal);
}

guardDoubleClicks();
addEventListener("hashchange", route);
route();
