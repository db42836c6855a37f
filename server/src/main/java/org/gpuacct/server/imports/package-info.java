/** History that an admin imports. It adds to what agents measured, and never replaces it. */
@NullMarked
package org.gpuacct.server.imports;

import org.jspecify.annotations.NullMarked;
