/* WHICHGPU_API marks what the shared library exports. Define WHICHGPU_STATIC to link statically. */
#ifndef WHICHGPU_EXPORT_H
#define WHICHGPU_EXPORT_H

#if !defined(_WIN32)
#define WHICHGPU_API __attribute__((visibility("default")))
#elif defined(WHICHGPU_BUILDING)
#define WHICHGPU_API __declspec(dllexport)
#elif defined(WHICHGPU_STATIC)
#define WHICHGPU_API
#else
#define WHICHGPU_API __declspec(dllimport)
#endif

#endif
