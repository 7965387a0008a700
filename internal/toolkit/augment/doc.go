// Package augment makes noisy versions of training pairs. Made-up stems teach a model of letters that affixes go
// with any stem. Hidden tokens teach a model to copy what it has never seen. Warped and hidden frames teach
// a model of speech to do without any one detail.
package augment
