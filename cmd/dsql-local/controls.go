package main

import "github.com/spf13/pflag"

// controlFlags defines the flags that serve an application's tests.
func (c *config) controlFlags(f *pflag.FlagSet) {
	o := &c.database
	f.BoolVar(&o.StaleCatalog, "stale-catalog", false, "fail a connection's next statement on a table once, with OC001, after another has changed its schema")
	f.Float64Var(&o.ConflictRate, "conflict-rate", 0, "fail this `SHARE`, from 0 to 1, of writing commits with OC000")
	f.Uint64Var(&o.Seed, "seed", 0, "the `NUMBER` that decides which commits --conflict-rate fails")
	f.BoolVar(&o.NoEmulatorSchema, "no-emulator-schema", false, "leave out the schema emulator, through which admin steers jobs, commits, the clock and forks")
}
