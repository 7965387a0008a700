//go:build unix

package cli

import (
	"os"
	"os/signal"
	"syscall"
)

func notifyOfHangUp(c chan<- os.Signal) { signal.Notify(c, syscall.SIGHUP) }
