/** Mail to the admin. */
@NullMarked
package org.gpuacct.server.mail;

import org.jspecify.annotations.NullMarked;
