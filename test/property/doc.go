// Package property has only tests: they combine the library's parts at random, or with parts
// written outside it, and check what must hold for every combination.
//
// The seed is fixed. For a longer search, use -rapid.seed=N and -rapid.checks=N.
package property
