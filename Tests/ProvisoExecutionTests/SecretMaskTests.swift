import ProvisoExecution
import Testing

struct SecretMaskTests {
    @Test(arguments: [
        ("PW", "ab", "+ false ab", "+ false ***"),
        ("BUCKET", "hunter2", "no bucket hunter2", "no bucket ***"),
        ("AWS_SECRET_ACCESS_KEY", "/k3y/abc", "bad key /k3y/abc", "bad key ***"),
        ("REPOSITORY", "rest:https://ada:hunter2@nas/", "denied: ada:hunter2", "denied: ada:***"),
        ("PASSWORD", "don't-tell", "+ echo 'don'\\''t-tell'", "+ echo 'don'\\''***'"),
        ("REPOSITORY", "/srv/backup", "no repository at /srv/backup", "no repository at /srv/backup"),
        ("VERBOSE", "1", "exit status 1", "exit status 1"),
    ])
    func masksPotentialSecrets(key: String, value: String, text: String, expected: String) {
        #expect(SecretMask([(key, value)]).apply(to: text) == expected)
    }
}
