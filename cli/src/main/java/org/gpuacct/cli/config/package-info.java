/** Where things lie, and what gpuacct.toml says. */
@NullMarked
package org.gpuacct.cli.config;

import org.jspecify.annotations.NullMarked;
