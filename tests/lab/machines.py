"""A stand-in for the compiler: a `Machine` whose C functions call back into a plain game."""

import ctypes

import numpy as np

import tickboard

SIZE = 256


def at(address, kind, count):
    size = np.dtype(kind).itemsize * count
    return np.frombuffer((ctypes.c_char * size).from_address(address), kind)


class Callbacks:
    can_resample = True

    def __init__(self, first, is_public):
        self.first, self.is_public, self.errors = first, is_public, {}
        self.observation_dtype = first.observation(0).dtype
        names = "start tick tick to_act legal_mask observe resample sight pick scores playout"
        self.functions = [self.wrap(getattr(self, name)) for name in names.split()]

    def wrap(self, method):
        def call(tables, state, *arguments):
            try:
                self.game = self.game_of(buffer := at(state, np.uint8, SIZE))
                result = method(*arguments) or 0
                buffer[:] = self.buffer_of(self.game)
            except BaseException as error:
                self.errors[tables] = error
                return -2
            return result

        kinds = [ctypes.c_uint64] * (method.__code__.co_argcount + 1)
        return ctypes.CFUNCTYPE(ctypes.c_int64, *kinds)(call)

    def new_tables(self):
        addresses = [ctypes.cast(each, ctypes.c_void_p).value for each in self.functions]
        return np.array(addresses, np.uint64).view(np.uint8)

    def buffer_of(self, game):
        data = game.dump_state()
        return np.frombuffer(bytes([len(data)]) + data.ljust(SIZE - 1), np.uint8).copy()

    def game_of(self, buffer):
        game = self.first.clone()
        game.load_state(buffer[1 : 1 + int(buffer[0])].tobytes())
        return game

    def failure(self, tables, row):
        (error := self.errors.pop(tables.ctypes.data)).add_note(f"row {row}")
        return error

    def start(self, seed):
        self.game = self.first.restarted(seed)

    def tick(self, actions, rewards):
        seats = self.game.seats
        self.game.tick([None if a < 0 else a for a in at(actions, np.int32, seats).tolist()])
        at(rewards, np.float32, seats)[:] = self.game.rewards()

    def to_act(self):
        return sum(1 << seat for seat in self.game.to_act())

    def legal_mask(self, seat, mask):
        actions = range(self.game.info.num_actions)
        at(mask, np.bool_, len(actions))[:] = np.isin(actions, self.game.legal_actions(seat))

    def observe(self, seat, out):
        seen = self.game.observation(seat).reshape(-1)
        at(out, seen.dtype, seen.size)[:] = seen

    def resample(self, seat, seed):
        self.game = self.game.resample(seat, seed)
        self.game.rng = tickboard.Rng(seed ^ 1)

    def sight(self, seat):
        return hash(str(self.game.view(seat))) % 2**62

    def pick(self, seat, bits):
        legal = self.game.legal_actions(seat)
        return legal[bits % len(legal)]

    def scores(self, out):
        at(out, np.float64, self.game.seats)[:] = self.game.scores()

    def playout(self, seed, most, totals):
        ticks, before = self.game.ticks, self.game.scores()
        tickboard.run(self.game, seed=seed, ticks=most)
        at(totals, np.float64, len(before))[:] += np.subtract(self.game.scores(), before)
        return self.game.ticks - ticks


def native(game, is_public=False):
    class Native(game):
        def _machine(self):
            return Callbacks(self, is_public)

    Native.__name__ = Native.__qualname__ = name = f"Native{game.__name__}"
    globals()[name] = Native
    return Native
