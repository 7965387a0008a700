// Package conformance checks the public API against results recorded from
// TensorFlow 1.14. It has tests only.
//
// The cases are in testdata/cases; oracle/README.md gives their format and the
// rules behind them. Each is a subtest, TestTensorFlow/KIND/NAME, and numeric
// kinds run again in single precision as TestTensorFlowFloat32/KIND/NAME. The
// environment variable ORACLE_CASES selects another folder of cases; a relative
// path starts from this package's folder.
package conformance
