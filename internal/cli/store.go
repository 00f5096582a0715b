package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/store"
)

// homeFlag adds --no-store. The function that it returns gives use the store, as plans and runs see it, and then warns of any fault in that.
func homeFlag(cmd *cobra.Command, c *console) func(use func(*learn.Home) error) error {
	without := cmd.Flags().Bool("no-store", false, "Use no calibration or earlier run, and keep nothing of this one.")
	return func(use func(*learn.Home) error) error {
		dir := ""
		if !*without {
			dir, _ = store.Home() // a user with no home has no store
		}
		home := learn.Open(dir)
		defer home.Close()
		err := use(home)
		if fault := home.Fault(); fault != nil {
			c.warn(fault.Error() + "; Weir went on without it")
		}
		return err
	}
}

// withStore is for commands that cannot do without the store. With [store.OpenExisting], use may get nil.
func withStore(open func(dir string) (*store.Store, error), use func(*store.Store) error) error {
	dir, err := store.Home()
	if err != nil {
		return err
	}
	s, err := open(dir)
	if err != nil {
		return err
	}
	if err = use(s); s != nil {
		err = errors.Join(err, s.Close())
	}
	return err
}
