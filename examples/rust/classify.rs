//! Prints the class that a model gives to each sample of a file or a folder, through the C ABI.
//!
//!     rustc --edition 2024 classify.rs $(pkg-config --libs convae)
//!     ./classify model.safetensors digits.npy

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;
use std::ptr::{null, null_mut};

type Status = c_uint;
type Raw = *mut c_void;

/// The start of `convae_dataset_info`. The library fills only as much as `size` says.
#[repr(C)]
#[derive(Default)]
struct DatasetInfo {
    size: u32,
    value_type: u32,
    samples: u64,
}

unsafe extern "C" {
    safe fn convae_last_error() -> *const c_char;
    fn convae_context_new(options: *const c_void, context: *mut Raw) -> Status;
    fn convae_context_free(context: Raw);
    fn convae_network_load(context: Raw, path: *const c_char, network: *mut Raw) -> Status;
    fn convae_network_free(network: Raw);
    fn convae_dataset_open(
        context: Raw,
        path: *const c_char,
        options: *const c_void,
        dataset: *mut Raw,
    ) -> Status;
    fn convae_dataset_get_info(dataset: Raw, info: *mut DatasetInfo) -> Status;
    fn convae_network_classify_dataset(
        network: Raw,
        dataset: Raw,
        classes: *mut i32,
        confidences: *mut f32,
        gaps: *mut f32,
    ) -> Status;
    fn convae_dataset_free(dataset: Raw);
}

/// A handle, and the function that frees it.
struct Handle(Raw, unsafe extern "C" fn(Raw));

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and freeing null does nothing.
        unsafe { self.1(self.0) }
    }
}

fn check(status: Status) -> Result<(), Box<dyn Error>> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: the message is never null, and lasts until this thread's next failure.
    let message = unsafe { CStr::from_ptr(convae_last_error()) };
    Err(message.to_string_lossy().into())
}

fn classify(model_path: &CStr, data_path: &CStr) -> Result<Vec<i32>, Box<dyn Error>> {
    let mut context = Handle(null_mut(), convae_context_free);
    let mut model = Handle(null_mut(), convae_network_free);
    let mut data = Handle(null_mut(), convae_dataset_free);
    let mut info = DatasetInfo { size: size_of::<DatasetInfo>() as u32, ..Default::default() };
    // SAFETY: each pointer outlives its call, and `classes` has room for every sample.
    unsafe {
        check(convae_context_new(null(), &mut context.0))?;
        check(convae_network_load(context.0, model_path.as_ptr(), &mut model.0))?;
        check(convae_dataset_open(context.0, data_path.as_ptr(), null(), &mut data.0))?;
        check(convae_dataset_get_info(data.0, &mut info))?;
        let mut classes = vec![0; info.samples.try_into()?];
        let best = classes.as_mut_ptr();
        check(convae_network_classify_dataset(model.0, data.0, best, null_mut(), null_mut()))?;
        Ok(classes)
    }
}

fn main() -> ExitCode {
    let words = std::env::args_os().skip(1).flat_map(|word| CString::new(word.into_vec()));
    let [model, data] = &words.collect::<Vec<_>>()[..] else {
        eprintln!("usage: classify MODEL DATA");
        return ExitCode::from(2);
    };
    match classify(model, data) {
        Ok(classes) => classes.iter().for_each(|class| println!("{class}")),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
