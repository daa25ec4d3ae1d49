"""Ctrl-C in a tick. One that ends within a second is never cut short."""

from tickboard.world.runtime.dialect import atomic_swap, call_address, native, seconds, thread_id
from tickboard.world.runtime.layouts import Context


@native
def may_go_on(context: Context) -> bool:
    now = seconds()
    if now > context.heeded_at and thread_id() == context.main_thread:
        if context.heeded_at:
            call_address(context.heed, 0)
            context.stopping |= atomic_swap(context.heard, 0)
        context.heeded_at = now + (context.heeded_at == 0)
    return not context.stopping
