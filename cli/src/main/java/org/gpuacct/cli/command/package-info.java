/** A class for each command: its flags, its help, and what it calls. */
@NullMarked
package org.gpuacct.cli.command;

import org.jspecify.annotations.NullMarked;
