//go:build !unix

package cli

import "os"

// notifyOfHangUp does nothing, because only Unix systems send SIGHUP.
func notifyOfHangUp(chan<- os.Signal) {}
