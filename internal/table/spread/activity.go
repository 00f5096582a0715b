package spread

import "context"

// Activity lets one who looks only now and then notice every change, although most are over in a second.
type Activity struct {
	// Changing describes the change that is under way, if one is.
	Changing string
	// Begun grows whenever a change begins, and may when the router recovers from a crash.
	Begun int64
}

// Activity asks only the router. It is zero for a tier that is not spread.
func (t Tier) Activity(ctx context.Context) (a Activity, err error) {
	router, err := t.connectRouter(ctx)
	if err != nil {
		return a, err
	}
	defer router.close()
	l, err := t.readLayout(ctx, router)
	if err != nil || l.generation == 0 {
		return a, err
	} else if a.Changing, _, err = t.progress(ctx, router, l); err != nil {
		return a, err
	}
	err = router.get(ctx, "SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence($1, 'id')), 0)", []any{t.Shape.Table("changes")}, &a.Begun)
	return a, err
}
