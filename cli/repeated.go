package cli

import "github.com/alecthomas/kong"

// AfterApply is kong's hook. It tells of each flag that takes one file and was given several. That is
// no error, because a script may override its own defaults.
func (*commandLine) AfterApply(parsed *kong.Context, c console) error {
	times := map[*kong.Flag]int{}
	for _, element := range parsed.Path {
		flag := element.Flag
		if takesOneFile := flag != nil && flag.PlaceHolder == "FILE" && !flag.IsSlice(); !takesOneFile {
			continue
		}
		if times[flag]++; times[flag] == 2 {
			c.notef("--%s takes one file, so only the last is used: %s", flag.Name, parsed.FlagValue(flag))
		}
	}
	return nil
}
