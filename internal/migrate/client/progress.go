package client

import (
	"cmp"
	"fmt"
	"time"
)

// DefaultProgressInterval is the default of [Options.ProgressInterval].
const DefaultProgressInterval = 10 * time.Second

// Notify passes a message to [Options.Notify].
func (c *Conn) Notify(message string) {
	if c.options.Notify != nil {
		c.options.Notify(message)
	}
}

// Progress is Notify for a message that may be dropped, so that long work prints
// a line only now and then.
func (c *Conn) Progress(format string, args ...any) {
	if time.Since(c.lastProgress) >= c.progressInterval() {
		c.lastProgress = time.Now()
		c.Notify(fmt.Sprintf(format, args...))
	}
}

// Busy says now and then what is being done, and for how long, until stop is called.
func (c *Conn) Busy(what string) (stop func()) {
	start, ticker := time.Now(), time.NewTicker(c.progressInterval())
	stopping := make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				c.Notify(fmt.Sprintf("%s, for %v now", what, time.Since(start).Round(time.Second)))
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		stopping <- struct{}{}
	}
}

func (c *Conn) progressInterval() time.Duration {
	return cmp.Or(c.options.ProgressInterval, DefaultProgressInterval)
}
