package main

import (
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/dsql-local/dsql-local/sql"
)

// controlFlags returns the flags that serve an application's tests.
func controlFlags(options *sql.Options) []cli.Flag {
	const category = "Controls for tests"
	return []cli.Flag{
		&cli.BoolFlag{
			Name: "stale-catalog", Sources: cli.EnvVars("DSQL_LOCAL_STALE_CATALOG"), Destination: &options.StaleCatalog, Category: category, Local: true,
			Usage: "fail a connection's next statement on a table once, with OC001, after another has changed its schema",
		},
		&cli.FloatFlag{
			Name: "conflict-rate", Sources: cli.EnvVars("DSQL_LOCAL_CONFLICT_RATE"), Destination: &options.ConflictRate, Category: category, Local: true,
			Usage: "fail this `SHARE`, from 0 to 1, of writing commits with OC000",
			Validator: func(rate float64) error {
				if rate >= 0 && rate <= 1 {
					return nil
				}
				return fmt.Errorf("--conflict-rate is %v, but must be from 0 to 1", rate)
			},
		},
		&cli.Uint64Flag{
			Name: "seed", Sources: cli.EnvVars("DSQL_LOCAL_SEED"), Destination: &options.Seed, Category: category, Local: true,
			Usage: "the `NUMBER` that decides which commits --conflict-rate fails",
		},
		&cli.BoolFlag{
			Name: "no-emulator-schema", Sources: cli.EnvVars("DSQL_LOCAL_NO_EMULATOR_SCHEMA"), Destination: &options.NoEmulatorSchema, Category: category, Local: true,
			Usage: "leave out the schema emulator, through which admin steers jobs, commits, the clock and forks",
		},
	}
}
