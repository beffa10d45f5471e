package limit

import (
	"slices"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

// withdrawScript frees a slot, and leaves a mark for an admitScript that is still on its way.
var withdrawScript = redis.NewScript(2, `
redis.call('SET', KEYS[2], '', 'PX', 120000)
return redis.call('ZREM', KEYS[1], ARGV[1])`)

// strayGrace allows for a slot that a paused store took late, and that so expires late.
const strayGrace = time.Minute

// strays are slots that the store may hold though no call does, since it did not answer in time.
// Left there, they would have the caller refused until they expire.
type strays struct {
	mu        sync.Mutex
	slots     []sharedSlot
	scheduled bool
}

func (s *Shared) addStray(slot sharedSlot) {
	s.strays.mu.Lock()
	defer s.strays.mu.Unlock()
	s.strays.slots = append(s.strays.slots, slot)
	if !s.strays.scheduled {
		s.strays.scheduled = true
		// The caller's next call may go to another replica, so this does not wait for one.
		contain.Go(s.withdrawUntilDone)
	}
}

func (s *Shared) withdrawUntilDone() {
	for more := true; more; {
		time.Sleep(retryInterval / 10)
		s.withdrawStrays()
		s.strays.mu.Lock()
		s.strays.slots = slices.DeleteFunc(s.strays.slots, func(slot sharedSlot) bool { return time.Since(slot.expires) > strayGrace })
		more = len(s.strays.slots) > 0
		s.strays.scheduled = more
		s.strays.mu.Unlock()
	}
}

// withdrawStrays stops at the store's first failure.
func (s *Shared) withdrawStrays() error {
	s.strays.mu.Lock()
	slots := slices.Clone(s.strays.slots)
	s.strays.mu.Unlock()
	for _, slot := range slots {
		if _, err := s.store.Run(withdrawScript, slot.key, slot.withdrawnKey(), slot.id); err != nil {
			return err
		}
		s.strays.mu.Lock()
		s.strays.slots = slices.DeleteFunc(s.strays.slots, func(other sharedSlot) bool { return other.id == slot.id })
		s.strays.mu.Unlock()
	}
	return nil
}
