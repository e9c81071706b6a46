/* The networks that have names of their own, such as "lenet5". */
#ifndef CONVAE_NET_BUILTIN_H
#define CONVAE_NET_BUILTIN_H

/* A static description, or NULL if no network has this name in any letter case. */
const char *builtin_description(const char *name);

#endif
