"""States on the wire. A page is sent only the entries that differ from those it has."""

import msgspec

from tickboard.web.table import State

_encode = msgspec.json.Encoder().encode
_GONE = b"null"


def message_of(changed: State) -> bytes:
    return _encode({"type": "state", "changed": changed})


class Frame:
    """A state, encoded once for all who may see it."""

    def __init__(self, state: State) -> None:
        self._entries = {key: _encode(value) for key, value in state.items()}
        self._amended: State = {}
        self._updates: dict[object, str | None] = {}
        self._identity = object()  # a key that doesn't keep a whole chain of frames alive

    def amended(self, changes: State) -> "Frame":
        """With these entries replaced. They are encoded only if a page turns out to be behind."""
        frame = Frame({})
        frame._entries, frame._amended = self._entries, self._amended | changes
        return frame

    def _encoded(self) -> dict[str, bytes]:
        if self._amended:
            self._entries, self._amended = self._entries | Frame(self._amended)._entries, {}
        return self._entries

    def update_from(self, earlier: "Frame") -> str | None:
        """The message that brings a page from `earlier` to this, if it needs one."""
        if earlier._identity not in self._updates:
            old, new = earlier._encoded(), self._encoded()
            changed = {key: msgspec.Raw(text) for key, text in new.items() if old.get(key) != text}
            changed |= {key: msgspec.Raw(_GONE) for key in old.keys() - new.keys()}
            self._updates[earlier._identity] = message_of(changed).decode() if changed else None
        return self._updates[earlier._identity]
