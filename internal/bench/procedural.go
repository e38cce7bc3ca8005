package main

import (
	"context"
)

const (
	countingLoop = `DO $$ DECLARE total bigint := 0; BEGIN
		FOR i IN 1..1000000 LOOP total := total + i; END LOOP;
		INSERT INTO steps VALUES (0, total::text);
	END $$`
	insertingLoop = `DO $$ BEGIN FOR i IN 1..3000 LOOP INSERT INTO steps VALUES (i, 'step ' || i); END LOOP; END $$`
)

// procedural times a block that fills the table steps.
func procedural(block string) func(context.Context, *server) (turn, error) {
	return func(ctx context.Context, s *server) (turn, error) {
		return func() (float64, string, error) {
			if err := s.exec(ctx, "CREATE TABLE steps (id int PRIMARY KEY, note text)"); err != nil {
				return 0, "", err
			}
			fill := func() error { return s.exec(ctx, block) }
			return s.timed(ctx, fill, "SELECT count(*), max(note) FROM steps", "DROP TABLE steps")
		}, nil
	}
}
