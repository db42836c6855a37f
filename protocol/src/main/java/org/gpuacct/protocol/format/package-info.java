/** The versioned binary formats of the wire, the spool and the store; see docs/formats.md. */
@NullMarked
package org.gpuacct.protocol.format;

import org.jspecify.annotations.NullMarked;
