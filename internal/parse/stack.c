// The C half of stack.go.

#include <pthread.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include "_cgo_export.h"

// dsql_local_stack_size returns the least stack that a thread of the process has.
size_t dsql_local_stack_size(void) {
	size_t size = 0;
#ifdef __APPLE__
	// There Go gives each thread as much as the first one has.
	size = pthread_get_stacksize_np(pthread_self());
#else
	pthread_attr_t attr;
	if (pthread_attr_init(&attr) == 0) {
		pthread_attr_getstacksize(&attr, &size);
		pthread_attr_destroy(&attr);
	}
#endif
#ifndef _WIN32
	struct rlimit first_thread;
	if (getrlimit(RLIMIT_STACK, &first_thread) == 0 && first_thread.rlim_cur < size) {
		size = first_thread.rlim_cur;
	}
#endif
	return size;
}

static void *serve(void *unused) {
	dsqlLocalServeLargeStack();
	return unused;
}

// dsql_local_start_thread returns 0 or an error number.
int dsql_local_start_thread(size_t stack_size) {
	pthread_attr_t attr;
	int failure = pthread_attr_init(&attr);
	if (failure != 0) {
		return failure;
	}
	failure = pthread_attr_setstacksize(&attr, stack_size);
	if (failure == 0) {
		pthread_t thread;
		failure = pthread_create(&thread, &attr, serve, NULL);
	}
	pthread_attr_destroy(&attr);
	return failure;
}
