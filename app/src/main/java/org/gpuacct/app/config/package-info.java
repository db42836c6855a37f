/** Where things lie, and what gpuacct.toml says. */
@NullMarked
package org.gpuacct.app.config;

import org.jspecify.annotations.NullMarked;
