package cli

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pkg/errors"
)

// withHelpFlag turns no arguments, "help" and "help COMMAND" into their forms with --help.
func withHelpFlag(args []string) []string {
	if len(args) > 0 && args[0] != "help" {
		return args
	}
	return slices.Concat(args[min(1, len(args)):], []string{"--help"})
}

// checkValues refuses a flag in the place of another's value, as in "--model $UNSET --force".
// kong would accept it, since it has to accept the values -1 and -,source.
func checkValues(app *kong.Application, args []string) error {
	takesValue := map[string]bool{}
	for _, command := range app.Children {
		for _, flag := range command.Flags {
			if command.Name == args[0] {
				takesValue["--"+flag.Name] = !flag.IsBool()
			}
		}
	}
	for i, next := range args[1:] {
		if isFlag := strings.HasPrefix(next, "--") || next == "-h"; isFlag && takesValue[args[i]] {
			return errors.Errorf("%s needs a value, and %s is a flag", args[i], next)
		}
	}
	return nil
}

var leadingZeros = regexp.MustCompile(`^([+-]?)0[0_]*([0-9])`)

// decimal is kong's reading of an integer, except that leading zeros do not make it octal.
func decimal(ctx *kong.DecodeContext, target reflect.Value) error {
	if typed, isText := ctx.Scan.Peek().Value.(string); isText {
		token := ctx.Scan.Pop()
		token.Value = leadingZeros.ReplaceAllString(typed, "$1$2")
		ctx.Scan.PushToken(token)
	}
	return kong.NewRegistry().RegisterDefaults().ForValue(target).Decode(ctx, target)
}
