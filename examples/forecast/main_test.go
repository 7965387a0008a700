package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"
)

func TestTheForecastIsFarBetterThanGuessingZero(t *testing.T) {
	var out strings.Builder
	if err := run(context.Background(), log.New(&out, "", 0)); err != nil {
		t.Fatal(err)
	}
	_, last, _ := strings.Cut(out.String(), "root mean square error:")
	var model, zero float64
	if _, err := fmt.Sscanf(last, "%f (always forecasting zero: %f)", &model, &zero); err != nil || !(model < zero/4) {
		t.Errorf("want less than a quarter of the error of forecasting zero in:\n%s", &out)
	}
}
