// Package prefetch brings memory into the processor's cache ahead of its use. It
// changes no result, and spares a loop from waiting for one cache line after another.
package prefetch
