package sqlsource

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
)

// LockedView is the Unreadable of a view whose definition a lock kept from the catalog.
// Like any view without a definition it could reach anything, so the catalog is safe meanwhile.
const LockedView = "another session holds a lock on it, or on something that it reads"

// A LockReporter is a Conn whose catalog may have a LockedView.
type LockReporter interface {
	// LockedRelations returns the IDs of those that are locked now.
	LockedRelations(context.Context) (map[uint32]bool, error)
}

func lockedViews(c *catalog.Catalog) (views []*catalog.Table) {
	for _, t := range c.Tables {
		if t.Unreadable == LockedView {
			views = append(views, t)
		}
	}
	return views
}

// anyUnlocked reports whether reading the catalog again would find a definition that it lacks.
func (a *applied) anyUnlocked(ctx context.Context, conn Conn) (bool, error) {
	if len(a.locked) == 0 {
		return false, nil
	}
	locked, err := conn.(LockReporter).LockedRelations(ctx)
	return slices.ContainsFunc(a.locked, func(view *catalog.Table) bool { return !locked[view.ID] }), err
}

// namesLockedView reports whether a refusal may be for want of a definition. A view that the policy hides anyway does not count.
func (j *job) namesLockedView(snap *snapshot) bool {
	if len(snap.locked) == 0 {
		return false
	}
	g, names := snap.guard(j.grant.Policy), j.driver.Dialect.Identifiers(j.request.SQL)
	return slices.ContainsFunc(snap.locked, func(view *catalog.Table) bool {
		return catalog.HasName(names, view.Name.Table) && !g.WouldHide(view.Name.Schema, view.Name.Table)
	})
}

// awaitViews waits, as the database would have the statement do, until no view that it names is locked.
func (j *job) awaitViews(ctx context.Context, snap *snapshot) error {
	for j.namesLockedView(snap) {
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
		}
		next, err := j.catalogs.get(ctx, j.pool(), freshness{since: time.Now().Add(-100 * time.Millisecond)})
		if ctx.Err() == context.DeadlineExceeded {
			return connectors.Errorf(connectors.Timeout, "The statement names a view that cannot be read now: %s. Try again later.", LockedView)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		snap = next
	}
	return nil
}
