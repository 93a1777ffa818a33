//! Asks a Vulkan driver what its compiler made of a kernel. wgpu has no call for this, and cannot
//! open the device that AMD's driver pretends to have.
//!
//! The program is short-lived, so no Vulkan object is ever destroyed.

use std::collections::HashMap;
use std::ffi::CString;

use ash::khr::pipeline_executable_properties as executables;
use ash::vk;

use crate::Result;
use crate::translation::Kernel;

pub struct Driver {
    pub name: String,
    device: ash::Device,
    executables: executables::Device,
    /// Keeps the Vulkan library loaded.
    _library: ash::Entry,
}

impl Driver {
    /// Opens the first device, with the bounds checks that wgpu turns on.
    pub fn open() -> Result<Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let instance = vk::InstanceCreateInfo::default().application_info(&application);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [executables::NAME.as_ptr(), ash::ext::robustness2::NAME.as_ptr()];
        let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
        let mut bounds =
            vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_buffer_access2(true);
        let mut zeroing = vk::PhysicalDeviceVulkan13Features::default()
            .shader_zero_initialize_workgroup_memory(true);
        let mut counting = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
            .pipeline_executable_info(true);
        let request = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut bounds)
            .push_next(&mut zeroing)
            .push_next(&mut counting);
        // SAFETY: The library outlives every call into it, and each request outlives its call.
        unsafe {
            let library = ash::Entry::load()?;
            let instance = library.create_instance(&instance, None)?;
            let found = instance.enumerate_physical_devices().unwrap_or_default();
            let first = *found.first().ok_or("the Vulkan driver has no device")?;
            let properties = instance.get_physical_device_properties(first);
            let name = properties.device_name_as_c_str()?.to_string_lossy().into_owned();
            let device = (instance.create_device(first, &request, None))
                .map_err(|error| format!("{name} gives no statistics of its kernels: {error}"))?;
            let executables = executables::Device::new(&instance, &device);
            Ok(Self { name, device, executables, _library: library })
        }
    }

    /// Compiles a kernel, and returns the driver's whole-number statistics by name.
    pub fn statistics(&self, kernel: &Kernel) -> Result<HashMap<String, u64>> {
        let (name, layout) = (CString::new(kernel.name.as_str())?, self.layout(kernel)?);
        let code = vk::ShaderModuleCreateInfo::default().code(&kernel.words);
        // SAFETY: naga has validated the code, the layout covers its buffers, and the union of a
        // statistic is read only as the type that the driver has declared.
        unsafe {
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(self.device.create_shader_module(&code, None)?)
                .name(&name);
            let request = vk::ComputePipelineCreateInfo::default()
                .flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)
                .stage(stage)
                .layout(layout);
            let made = self.device.create_compute_pipelines(Default::default(), &[request], None);
            let pipeline = made.map_err(|(_, error)| format!("{}: {error}", kernel.name))?[0];
            let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
            let mut statistics = HashMap::new();
            for it in self.executables.get_pipeline_executable_statistics(&executable)? {
                if it.format == vk::PipelineExecutableStatisticFormatKHR::UINT64 {
                    statistics.insert(it.name_as_c_str()?.to_str()?.to_owned(), it.value.u64);
                }
            }
            Ok(statistics)
        }
    }

    fn layout(&self, kernel: &Kernel) -> Result<vk::PipelineLayout> {
        let mut groups: Vec<Vec<_>> = Vec::new();
        for (place, space) in &kernel.buffers {
            let kind = match space {
                naga::AddressSpace::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
                naga::AddressSpace::Storage { .. } => vk::DescriptorType::STORAGE_BUFFER,
                _ => return Err(format!("{} binds what is no buffer", kernel.name).into()),
            };
            groups.resize(groups.len().max(place.group as usize + 1), Vec::new());
            groups[place.group as usize].push(
                vk::DescriptorSetLayoutBinding::default()
                    .binding(place.binding)
                    .descriptor_type(kind)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE),
            );
        }
        // SAFETY: Each request outlives its call, and the layouts are this device's.
        unsafe {
            let mut sets = Vec::new();
            for bindings in &groups {
                let request = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
                sets.push(self.device.create_descriptor_set_layout(&request, None)?);
            }
            let request = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            Ok(self.device.create_pipeline_layout(&request, None)?)
        }
    }
}
