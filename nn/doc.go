// Package nn builds and runs Gorgonia graphs: parameters, ops, layers, loops and gradients.
//
// # Functions
//
// A [Function] wraps Go code that builds a graph from a [Scope]. It traces that code once for each
// set of input shapes, compiles the graph, and keeps a bounded cache of the results. So inside
// the code every node has an exact shape, which [Dim] reads, while callers may feed any shape that
// a [Scope.Placeholder] allows. A function is safe for any number of goroutines.
//
// Values are *gorgonia.Node in a graph and *tensor.Dense outside it. [NewTensor] and [Data] make
// and read tensors, scalars and empty ones included. Floats have the store's dtype, and ids and
// lengths are int. Ops broadcast as NumPy does, accept dimensions of 0 and 1, and count a negative
// axis from the end.
//
// # Parameters
//
// A [Store] holds parameters by path, such as decoder/cell/0/kernel. [Scope.In] extends the path,
// and [Scope.Param] or a layer such as [Dense] creates a parameter on first use, from the store's
// seed and the path. Its [Initializer] is [InitGlorot] unless [Scope.WithInitializer] gives another.
// Using one path twice in a graph is an error, unless [Scope.Reuse] says to share.
// [Gradients] differentiates a cost, and package train applies the result.
//
// [Store.Save] writes one safetensors file with the parameters, the placeholders, metadata and any
// tracked [State]. A loaded store enforces its placeholders and creates nothing.
//
// # Trees and loops
//
// A [Tree] is a node, a list of trees or named fields; computed, it is [Values]. Each leaf has a
// [Kind], which tells [Advance] and [GatherRows] where its batch axis is.
//
// A [Loop] is one node that holds one step, so a graph's size does not depend on the number of
// steps. The step may use parameters and outer nodes, may stop early, and may hold another loop.
// A recurrence that is linear in its state needs no loop: see [LinearScan] and [LinearAttention].
// What needs no recurrence, such as embeddings, is best computed before and given as Loop.Inputs.
// [AppendOnly] traces one step for code that runs the loop itself.
// A [TensorArray] is a list of nodes with Go indices; a loop carries one as a [LoopArray].
//
// # Noise
//
// [Dropout], [Scope.Uniform] and [Scope.Normal] depend only on the seed, the scope's path, the loop's
// step, and the Update and Examples of the [Call]. A repeated call gives the same bits.
// [Scope.Packed] keeps that so for a batch whose padding has been left out.
//
// # Errors
//
// Functions that build a graph return nodes, and panic with an [*Error] on misuse. [Function] and
// [Attach] recover that, and any other panic of the code that they run, and return it with the
// caller's file and line and the path of the scope. A nil dereference or the like is returned with
// its stack, and errors.As finds a runtime.Error in it.
//
// # Debugging
//
// [Scope.Watch] and [Scope.WatchGradient] show a value or its gradient, inside a loop too. Call.Check
// names the op at which a NaN first appears, and [Function.Plan] lists what a call runs.
// [Function.Workspace] says how much memory it needs. See docs/debugging.md.
//
// # Gorgonia
//
// Most stock Gorgonia ops may be mixed with these; those known to be wrong are refused, with the op
// to use instead. Your own gorgonia.Op runs through its Do, and [Func] makes one from a Go function.
// [Attach] adds layers to a graph of your own, and [Machine] runs one. See docs/gorgonia.md.
//
// # Adapters
//
// [Linear] gets its product from the scope's [Adapter]. With [LoRA] and [Store.SetBase], a small store is trained on
// top of a large one, which stays as it is.
package nn
