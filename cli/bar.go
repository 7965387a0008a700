package cli

import (
	"cmp"

	"github.com/schollz/progressbar/v3"
)

// passingBar is wiped off the terminal however far it came.
type passingBar struct{ *progressbar.ProgressBar }

func (b passingBar) Close() error { return cmp.Or(b.Exit(), b.Clear()) }

// progress returns a bar that shows only on a terminal. A total of 0 is unknown.
func (c console) progress(total int64, unit string) passingBar {
	return passingBar{progressbar.NewOptions64(cmp.Or(total, -1), progressbar.OptionSetWriter(c.messages), progressbar.OptionSetVisibility(isTerminal(c.messages)),
		progressbar.OptionSetDescription(unit), progressbar.OptionShowCount(), progressbar.OptionSetWidth(15),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())}
}

// around wipes the bar, writes something, and draws the bar below it.
func (b passingBar) around(done int64, write func() error) error {
	_ = b.Clear()
	err := write()
	_ = b.Set64(done) // a header may have claimed too little
	_ = b.RenderBlank()
	return err
}
