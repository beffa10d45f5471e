package sqlite

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A read is heavy if it needs more than the light amounts. Few run at once, which bounds the process's total.
const (
	lightMemory    = 16 << 20
	lightTempFiles = 16 << 20
	heavyTempFiles = 256 << 20

	heavyPerAgent = 2
	heavyInTotal  = 4
)

// largestValue is the most that one text, blob or row may hold.
func largestValue(maxBytes int) int { return max(16*maxBytes, 16<<20) }

// heavyMemory has room for a few copies of the largest value.
func heavyMemory(maxBytes int) int { return min(6*largestValue(maxBytes), 256<<20) }

var (
	heavyReads   = semaphore.NewWeighted(heavyInTotal)
	heavyByAgent sync.Map // agent's id → *semaphore.Weighted
)

// awaitHeavyTurn returns the function that ends the turn.
func awaitHeavyTurn(ctx context.Context, agent string) (end func(), err error) {
	stored, _ := heavyByAgent.LoadOrStore(agent, semaphore.NewWeighted(heavyPerAgent))
	own := stored.(*semaphore.Weighted)
	if err := own.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := heavyReads.Acquire(ctx, 1); err != nil {
		own.Release(1)
		return nil, err
	}
	return func() {
		heavyReads.Release(1)
		own.Release(1)
	}, nil
}
