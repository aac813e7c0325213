import FoundationEssentials
import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTaskProtocol
import TestSupport
import Testing

/// Wire compatibility: after an upgrade, the previous release's system service communicates with the new executable.
struct RunControlChannelTests {
    @Test func decodesVersion1StartMessage() throws {
        let path = "\(projectDirectory)/Tests/Fixtures/release-0.2.0/control-message.json"
        let message: RunControlChannel.Message = try JSONDecoder.read(
            from: FileDescriptor.contents(of: path, limit: .max))
        guard case .start(let file, let initiator, nil) = message else {
            Issue.record("Expected a start message, got \(message)")
            return
        }
        #expect(String(decoding: file, as: UTF8.self).hasSuffix("exec true\n"))
        #expect(initiator.uid == 4242 && initiator.name == "tester" && !initiator.seesOutput)
    }

    @Test func encodesRepliesWithVersion1Keys() throws {
        let replies: [RunControlChannel.Message] = [
            .progress(ProgressMessage(.waiting, "a")),
            .result(RunResult(state: .failed, status: 3, message: "b")),
        ]
        #expect(
            String(decoding: try JSONEncoder.proviso.encode(replies), as: UTF8.self)
                == #"[{"remark":{"_0":{"kind":"waiting","text":"a"}}},{"ending":{"_0":{"message":"b","state":"failed","status":3}}}]"#
        )
    }

    @Test(arguments: [nil, RunControlChannel.version, RunControlChannel.version + 1])
    func startMessageIsRejectedOnlyIfItsVersionIsNewer(version: Int?) async throws {
        let (serviceEnd, runEnd) = try FileDescriptor.makeSocketPair()
        RunControlChannel(serviceEnd).send(
            .start(file: Data(), RunRecord.Initiator(uid: 0, seesOutput: false), version: version))
        var code: ProvisoError.Code?
        do { _ = try await RunControlChannel(runEnd).receiveStart() } catch {
            code = (error as? ProvisoError)?.code ?? .failed
        }
        #expect(code == (version == RunControlChannel.version + 1 ? .unsupported : nil))
    }
}
