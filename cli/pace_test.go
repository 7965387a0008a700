package cli

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheTimeLeftFollowsTheRecentRate(t *testing.T) {
	var p pace
	for _, phase := range []struct {
		updates int
		each    time.Duration
	}{{1, time.Second}, {3600, time.Second}, {1200, 100 * time.Millisecond}, {1, time.Hour}, {60, 2 * time.Second}} {
		for range phase.updates {
			p.add(phase.each, 50)
		}
		want, speed := 1000*phase.each, 50/phase.each.Seconds()
		if got := p.timeFor(1000); (got-want).Abs() > want/50 || p.tokensPerSecond() < 0.98*speed || p.tokensPerSecond() > 1.02*speed {
			t.Errorf("after %+v: %v left at %v tokens/s, want %v at %v", phase, got, p.tokensPerSecond(), want, speed)
		}
	}
}

// The clock is synctest's, so this takes no time.
func TestDrawingStaysASmallShareOfALongRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r rationer
		began, drawings := time.Now(), 0
		for epoch := range 2000 {
			time.Sleep(time.Second)
			_ = r.do(func() error {
				time.Sleep(time.Duration(epoch) * time.Millisecond)
				drawings++
				return nil
			})
		}
		if took := time.Since(began); took > 2120*time.Second || drawings < 100 {
			t.Errorf("2000 epochs of a second took %v, with %d drawings", took, drawings)
		}
	})
}
