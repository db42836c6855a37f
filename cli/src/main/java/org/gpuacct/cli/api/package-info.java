/** The server's routes, as the commands use them. */
@NullMarked
package org.gpuacct.cli.api;

import org.jspecify.annotations.NullMarked;
