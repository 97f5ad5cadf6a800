// Package decoding answers one question for the rules poison, unparsable and round-trip: does a piece
// of Go code read every value that a node admits?
//
// Take a metav1.Duration under the pattern ^[0-9]+h$. Reader.Check goes through four steps.
//
//  1. Prove. Package proof compares what the node admits with what the decoder surely reads. Here
//     some strings are left over, those with many digits, so there is no proof. It draws candidates
//     from them. A proof also needs the server to store nothing else there: no value of another JSON
//     type (admitted.Stray), and none for a Go field that the schema does not describe.
//  2. Try. Each candidate goes to the decoder alone, in the probe. "2562048h" overflows. A long
//     failing string is cut down for as long as it stays admitted and fails in the same way.
//  3. Confirm. A whole manifest is built around the failing value. It is a witness only if the
//     apiserver's validation admits it, and the kind's Go type then fails on what would be stored.
//  4. Mend. The fix is the known type's own syntax. For custom code it is the first of some common
//     syntaxes under which every candidate decodes. An author's pattern is cut down to it, and not replaced.
//
// The field is proved after step 1, unsafe after step 3, and otherwise tested. Steps 1, 2 and 4 do
// not depend on where the node is, so they are done once for all nodes with the same code and schema.
package decoding
