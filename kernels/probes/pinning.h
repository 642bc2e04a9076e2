/* Keeps a CPU driver's threads on one core, so that a launch finds the caches as the one before
 * left them. It does its best: a system that refuses only gets a noisier curve. */
#pragma once

void pinning_begin(void);

/* Moves them `turn` allowed cores on from the first. Does nothing unless they are pinned. */
void pinning_move(unsigned turn);

void pinning_end(void);
