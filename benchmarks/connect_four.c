// The algorithm of examples/connect_four.py, and a loop that plays random games with either.
#include <stdint.h>
#include <string.h>

enum { WIDTH = 7, HEIGHT = 6 };

typedef struct {
    int columns[WIDTH][HEIGHT], heights[WIDTH], turn, discs, winner;
} Rack;

static int run_length(const Rack *rack, int x, int y, int dx, int dy) {
    int length = 0;
    for (x += dx, y += dy;
         0 <= x && x < WIDTH && 0 <= y && y < rack->heights[x] && rack->columns[x][y] == rack->turn;
         x += dx, y += dy)
        length++;
    return length;
}

static void step(Rack *rack, int x) {
    static const int ways[4][2] = {{0, 1}, {1, 0}, {1, 1}, {1, -1}};
    int y = rack->heights[x]++;
    rack->columns[x][y] = rack->turn;
    for (int way = 0; way < 4; way++) {
        int dx = ways[way][0], dy = ways[way][1];
        if (run_length(rack, x, y, dx, dy) + run_length(rack, x, y, -dx, -dy) >= 3)
            rack->winner = rack->turn;
    }
    rack->discs++;
    rack->turn = 1 - rack->turn;
}

// Each gives the moves that were played in all.
int play_in_c(int games) {
    int moves = 0;
    for (uint64_t game = 0; game < (uint64_t)games; game++) {
        Rack rack;
        memset(&rack, 0, sizeof rack);
        rack.winner = -1;
        for (uint64_t bits = game; rack.winner < 0 && rack.discs < WIDTH * HEIGHT; moves++) {
            int legal[WIDTH], count = 0;
            for (int x = 0; x < WIDTH; x++)
                if (rack.heights[x] < HEIGHT) legal[count++] = x;
            bits = bits * 0xD1342543DE82EF95 + 0x9E3779B97F4A7C15;
            step(&rack, legal[(bits >> 32) * count >> 32]);
        }
    }
    return moves;
}

int play_compiled(int games, int64_t (*start)(void *, void *, uint64_t),
                  int64_t (*playout)(void *, void *, uint64_t, int64_t, double *), void *tables,
                  void *state) {
    int moves = 0;
    double totals[2] = {0, 0};
    for (int game = 0; game < games; game++) {
        start(tables, state, game);
        moves += playout(tables, state, game, 1000, totals);
    }
    return moves;
}
